# shellcheck shell=bash
# What the scripts share. Source it.

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Root's home is closed to the user that PostgreSQL runs as.
if ((EUID == 0)); then
    cache=${DEUCE_CACHE_DIR:-/var/cache/deuce}
else
    cache=${DEUCE_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/deuce}
fi

fail() {
    echo "error: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
    exit 2
}

# conda_install PREFIX PACKAGE…
conda_install() {
    local prefix=$1 verb=create installer
    shift
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "installing $* needs micromamba, mamba or conda; or put these programs on PATH"
    [[ ! -d $prefix/conda-meta ]] || verb=install
    echo "Installing $* into $prefix" >&2
    "$installer" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
        fail "cannot install $*"
}

is_listening() {
    (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# launch DIR NAME COMMAND…: runs it in the background, with NAME.log and NAME.pid in DIR. The start
# time is noted too, so that a later process with the same id is never taken for this one.
launch() {
    local dir=$1 name=$2
    shift 2
    nohup "$@" </dev/null >"$dir/$name.log" 2>&1 &
    echo "$! $(ps -o lstart= -p $!)" >"$dir/$name.pid"
}

# is_running DIR NAME
is_running() {
    local pid started
    [[ -f $1/$2.pid ]] && read -r pid started <"$1/$2.pid" &&
        [[ $(ps -o lstart= -p "$pid") == *"$started"* && $(ps -o stat= -p "$pid") == [^Z]* ]]
}

# await DIR NAME COMMAND…: waits up to a minute for the command to succeed.
await() {
    local dir=$1 name=$2 deadline=$((SECONDS + 60))
    shift 2
    until "$@" >/dev/null 2>&1; do
        if ! is_running "$dir" "$name" || ((SECONDS > deadline)); then
            tail -n 5 "$dir/$name.log" >&2
            fail "$name did not start; its log is $dir/$name.log"
        fi
        sleep 0.1
    done
}

# halt DIR SIGNAL NAME…: signals each, and kills any that is still there after half a minute.
halt() {
    local dir=$1 signal=$2 name deadline=$((SECONDS + 30))
    shift 2
    for name; do
        ! is_running "$dir" "$name" || kill -s "$signal" "$(cut -d' ' -f1 "$dir/$name.pid")"
    done
    for name; do
        while is_running "$dir" "$name"; do
            ((SECONDS < deadline)) || kill -s KILL "$(cut -d' ' -f1 "$dir/$name.pid")"
            sleep 0.1
        done
        rm -f "$dir/$name.pid"
    done
}

# Starts the three servers with empty data, until the script ends, and exports their URLs.
start_scratch_servers() {
    local port
    until port=$((20000 + RANDOM % 3000 * 4)) &&
        ! is_listening "$port" && ! is_listening $((port + 1)) && ! is_listening $((port + 2)); do :; done
    scratch=$(mktemp -d)
    trap 'halt "$scratch" KILL mongodb redis; halt "$scratch" QUIT postgres; rm -rf "$scratch"' EXIT
    "$root/scripts/servers" up "$scratch" "$port"
    eval "$("$root/scripts/servers" urls "$port" DEUCE_TEST)"
}
