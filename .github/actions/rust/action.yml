name: Rust
description: Installs the Rust release that Cargo.toml names, and caches the dependencies' build
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        release=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$release" --profile minimal --component clippy,rustfmt
        rustup default "$release"
    - uses: Swatinem/rust-cache@v2
