//! The peer: Restate, running the workflow in `restate-peer` on two partitions.

use std::{
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use deuce_testkit::{Client, eventually, free_port};
use hyper::Method;
use serde_json::json;
use tempfile::TempDir;
use uuid::Uuid;

use crate::connection::Connection;

#[derive(Args)]
#[group(id = "restate")]
pub struct Options {
    /// The `restate-server` binary
    #[arg(long, env = "DEUCE_RESTATE_SERVER")]
    restate_server: Option<PathBuf>,
    /// The `restate-peer` binary
    #[arg(long, env = "DEUCE_RESTATE_PEER")]
    restate_peer: Option<PathBuf>,
}

pub struct Restate {
    pub url: String,
    pub processes: [(&'static str, Child); 2],
    _data: TempDir,
}

impl Restate {
    pub async fn start(options: &Options) -> Result<Self> {
        let binaries = options.restate_server.as_ref().zip(options.restate_peer.as_ref());
        let (server, peer) =
            binaries.context("Restate is not installed: run this through scripts/bench")?;
        let [ingress, admin, node, endpoint] =
            [(); 4].map(|()| format!("127.0.0.1:{}", free_port()));
        let data = tempfile::tempdir()?;
        let mut server = Command::new(server);
        server
            .args([
                "--no-logo",
                "--listen-mode=tcp",
                "--default-num-partitions=2",
                "--log-filter=error",
                "--base-dir",
            ])
            .arg(data.path());
        server.envs([
            ("RESTATE_BIND_ADDRESS", &*node),
            ("RESTATE_ADVERTISED_HOST", "127.0.0.1"),
            ("RESTATE_INGRESS__BIND_ADDRESS", &ingress),
            ("RESTATE_ADMIN__BIND_ADDRESS", &admin),
            ("RESTATE_DISABLE_TELEMETRY", "true"),
        ]);
        let processes = [
            ("restate", server.stdout(Stdio::null()).spawn()?),
            ("workflow", Command::new(peer).arg(&endpoint).spawn()?),
        ];
        let restate = Self { url: format!("http://{ingress}"), processes, _data: data };

        let (admin, deployment) =
            (Client::new(&format!("http://{admin}")), json!({"uri": format!("http://{endpoint}")}));
        let register = || {
            admin
                .outside(Method::POST, "/deployments")
                .with(|request| request.json(&deployment))
                .attempt()
        };
        eventually("Restate has the workflow", || async {
            register().await.ok().filter(|answer| answer.status < 300)
        })
        .await;
        let first =
            || async { run_saga(&mut Connection::open(&restate.url).await.ok()?).await.ok() };
        eventually("Restate runs the workflow", first).await;
        Ok(restate)
    }
}

pub async fn run_saga(connection: &mut Connection) -> Result<()> {
    let answer =
        connection.send(Method::POST, &format!("/Saga/{}/run", Uuid::now_v7()), &[], None).await?;
    ensure!(&answer[..] == br#""OPEN""#, "the workflow answered {answer:?}");
    Ok(())
}

impl Drop for Restate {
    fn drop(&mut self) {
        for (_, child) in &mut self.processes {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
