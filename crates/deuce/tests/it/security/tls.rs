//! TLS and passwords in the three URLs, against real servers with a private CA.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use clap::CommandFactory;
use deuce_testkit::{Client, Club, Processes, day, eventually, free_port, window};
use futures::future::join_all;
use mongodb::bson::doc;
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use crate::app::{binary, run};

/// Every password here has this in it, however it is encoded.
const MARK: &str = "s3cr3t";
const PASSWORD: &str = "s3cr3t@/:?#%";
const IN_A_URL: &str = "s3cr3t%40%2F%3A%3F%23%25";
const SERVERS: [&str; 3] = ["mongodb", "redis", "postgres"];

struct Servers {
    script: Child,
    folder: TempDir,
    ports: [u16; 3],
}

impl Servers {
    async fn start() -> Self {
        let (folder, ports) = (TempDir::new().unwrap(), [(); 3].map(|()| free_port()));
        let mut script =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/security/tls-servers"));
        script.env("PASSWORD", PASSWORD).arg(folder.path()).args(ports.map(|it| it.to_string()));
        let script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut servers = Self { script, folder, ports };
        let said = BufReader::new(servers.script.stdout.take().unwrap()).lines().next();
        assert_eq!(said.expect("the servers should start").unwrap(), "ready");

        // Until it has a user, MongoDB lets a client on its own host make one.
        let anonymous = servers.urls("", "ca")[0].replace("deuce:@", "");
        let admin = mongodb::Client::with_uri_str(anonymous).await.unwrap().database("admin");
        admin.run_command(doc! {"replSetInitiate": {}}).await.unwrap();
        let user = doc! {"createUser": "deuce", "pwd": PASSWORD, "roles": ["readWriteAnyDatabase"]};
        eventually("MongoDB has a user", || async { admin.run_command(user.clone()).await.ok() })
            .await;
        servers
    }

    fn urls(&self, password: &str, authority: &str) -> [String; 3] {
        let [mongodb, redis, postgres] =
            self.ports.map(|port| format!("deuce:{password}@127.0.0.1:{port}"));
        let ca = format!("{}/{authority}.pem", self.folder.path().display());
        [
            format!("mongodb://{mongodb}/?directConnection=true&tls=true&tlsCAFile={ca}"),
            format!("rediss://{redis}?cacert={ca}"),
            format!("postgres://{postgres}/deuce?sslmode=verify-full&sslrootcert={ca}"),
        ]
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.script.wait().unwrap();
    }
}

fn flags(urls: &[String; 3]) -> Vec<String> {
    SERVERS.iter().zip(urls).map(|(server, url)| format!("--{server}-url={url}")).collect()
}

/// Starts Deuce with one URL at fault. Health names that server, and the log gives the cause.
async fn is_refused(servers: &Servers, at: usize, wrong: &[String; 3], cause: &str) {
    let (mut urls, folder) = (servers.urls(IN_A_URL, "ca"), TempDir::new().unwrap());
    urls[at].clone_from(&wrong[at]);
    let (address, log) = (format!("127.0.0.1:{}", free_port()), folder.path().join("log"));
    let mut command = tokio::process::Command::new(binary());
    command.env_clear().current_dir(&folder).args(["serve", "--log=trace", "--listen", &address]);
    let _deuce = command
        .args(flags(&urls))
        .stderr(File::create(&log).unwrap())
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let client = Client::new(&format!("http://{address}"));
    let ask = || async { client.outside(Method::GET, "/q/health/ready").attempt().await.ok() };
    let health = eventually("Deuce listens", ask).await.expect(503);
    let down = json!({"name": (["mongodb", "redis", "postgresql"][at]), "status": "DOWN"});
    assert!(health["checks"].as_array().unwrap().contains(&down), "{health}");
    let problem = client.login("ada", "x").await.expect(503);
    let awaited = format!("the log says {cause} about {}", SERVERS[at]);
    let logged = eventually(&awaited, || async {
        let logged = fs::read_to_string(&log).ok()?;
        let warns = logged.lines().any(|line| line.contains("WARN") && line.contains(cause));
        warns.then_some(logged)
    });
    assert!(!format!("{health}{problem}{}", logged.await).contains(MARK));
}

#[test]
fn all_three_urls_take_tls_and_a_password_which_is_never_shown_even_when_wrong() {
    run(async {
        let servers = Servers::start().await;
        let mut urls = servers.urls(IN_A_URL, "ca");
        urls[2] += "&sslpassword=s3cr3t";
        let mut deployment = Processes::single(binary(), flags(&urls)).await;
        let log = deployment.folder().join("log");
        let file = File::create(&log).unwrap();
        deployment.all[0].restart_with(|deuce| _ = deuce.arg("--log=trace").stderr(file)).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(0).await;
        let request =
            club.player().await.post("/partner-requests", window(&day(1), "18:00", "20:00"));
        assert_eq!(request.wait().await.expect(201)["state"], "OPEN");
        deployment.all[0].kill();
        let logged = fs::read_to_string(log).unwrap();
        let secrets = [MARK, deuce_testkit::PASSWORD, club.operator.token.as_ref().unwrap()];
        assert!(logged.contains("TRACE") && secrets.iter().all(|it| !logged.contains(it)));

        let faults = [
            (
                servers.urls("wrong-s3cr3t", "ca"),
                ["Authentication failed", "WRONGPASS", "password authentication failed"],
            ),
            (servers.urls(IN_A_URL, "other-ca"), ["UnknownIssuer"; 3]),
        ];
        for (wrong, causes) in &faults {
            join_all((0..3).map(|at| is_refused(&servers, at, wrong, causes[at]))).await;
        }
    });
}

#[test]
fn a_url_that_cannot_be_used_is_named_and_not_quoted() {
    let nowhere = format!("deuce:{MARK}@127.0.0.1:{}", free_port());
    let well_formed = SERVERS.map(|scheme| format!("{scheme}://{nowhere}/"));
    for (at, name) in ["MongoDB", "Redis", "PostgreSQL"].into_iter().enumerate() {
        let bad_option = ["?tls=s3cr3t", "?cacert=s3cr3t", "?sslmode=s3cr3t"][at];
        let bad_port = format!("{}://127.0.0.1:{MARK}", SERVERS[at]);
        for bad in [well_formed[at].clone() + bad_option, bad_port, MARK.to_owned()] {
            let mut urls = well_formed.clone();
            urls[at] = bad;
            let mut command = Command::new(binary());
            command.env_clear().args(["serve", "--log=trace", "--listen=127.0.0.1:0"]);
            let said =
                String::from_utf8(command.args(flags(&urls)).output().unwrap().stderr).unwrap();
            assert!(said.contains(&format!("the {name} URL")) && !said.contains(MARK), "{said}");
        }
    }
}

#[test]
fn help_shows_no_url_or_password_from_the_environment() {
    let (mut commands, mut hidden) = (vec![deuce::Cli::command()], 0);
    while let Some(command) = commands.pop() {
        for argument in command.get_arguments() {
            let name = argument.get_env().unwrap_or_default().to_string_lossy();
            if [
                "DB_URL",
                "REDIS_URL",
                "POSTGRES_URL",
                "SMTP_URL",
                "PASSWORD",
                "TOKEN",
                "SECRET",
                "HEADERS",
            ]
            .iter()
            .any(|it| name.ends_with(it))
            {
                assert!(argument.is_hide_env_values_set(), "{} shows {name}", command.get_name());
                hidden += 1;
            }
        }
        commands.extend(command.get_subcommands().cloned());
    }
    assert!(hidden >= 4);

    let mut help = Command::new(binary());
    help.env_clear().env("DEUCE_REDIS_URL", MARK).args(["serve", "--help"]);
    let help = String::from_utf8(help.output().unwrap().stdout).unwrap();
    assert!(help.contains("DEUCE_REDIS_URL") && !help.contains(MARK));
}
