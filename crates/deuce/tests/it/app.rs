//! The real application inside the test process, on either backend.

use std::{
    path::Path,
    sync::{LazyLock, OnceLock},
};

use clap::Parser;
use deuce::serve::{Options, Server};
use deuce::storage::Storage;
use deuce_runtime::Clock;
use deuce_testkit::{Client, Club, OPERATOR_EMAIL, PASSWORD, cluster_flags};
use tempfile::TempDir;
use tokio::{runtime::Runtime, sync::OnceCell};

/// Runs each `async fn name(backend: Backend)` as two tests, `name::embedded` and `name::cluster`.
macro_rules! on_both_backends {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn embedded() {
                $crate::app::run(super::$test($crate::app::Backend::Embedded));
            }

            #[test]
            fn cluster() {
                $crate::app::run(super::$test($crate::app::Backend::Cluster));
            }
        }
    )*};
}

/// All tests share one runtime, so that the shared applications outlive each of them.
pub fn run(test: impl Future<Output = ()>) {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        tracing_subscriber::fmt().with_env_filter("error").with_writer(std::io::stderr).init();
        Runtime::new().unwrap()
    });
    RUNTIME.block_on(test);
}

pub fn binary() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_deuce"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Embedded,
    Cluster,
}

impl Backend {
    /// The storage flags for a fresh deployment.
    pub fn flags(self) -> Vec<String> {
        match self {
            Self::Embedded => vec![],
            Self::Cluster => cluster_flags(),
        }
    }

    /// The operator of an application that most tests share, each in clubs of its own.
    pub async fn operator(self) -> Client {
        static SHARED: [OnceCell<App>; 2] = [OnceCell::const_new(), OnceCell::const_new()];
        // Statics are never dropped, so the folder goes where `cargo clean` finds it.
        static PARENT: OnceLock<&Path> = OnceLock::new();
        let parent = PARENT.get_or_init(|| {
            let parent = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/shared"));
            std::fs::remove_dir_all(parent).ok();
            std::fs::create_dir_all(parent).map(|()| parent).unwrap()
        });
        let start =
            || App::start_in(TempDir::new_in(parent).unwrap(), self.flags(), Clock::default());
        // Signing in anew keeps a long run from outliving the token.
        SHARED[self as usize]
            .get_or_init(start)
            .await
            .operator
            .signed_in(OPERATOR_EMAIL, PASSWORD)
            .await
    }

    /// A new club in the shared application.
    pub async fn club(self) -> Club {
        Club::found(&self.operator().await).await
    }

    /// An application for one test alone, whose clock starts at `now` and can be set.
    pub async fn app_at(self, now: &str) -> App {
        let clock = Clock::default();
        clock.set(now.parse().unwrap());
        App::start_in(TempDir::new().unwrap(), self.flags(), clock).await
    }
}

pub struct App {
    pub operator: Client,
    pub clock: Clock,
    pub storage: Storage,
    server: Option<Server>,
    folder: Option<TempDir>,
}

impl App {
    pub async fn start_in(folder: TempDir, flags: Vec<String>, clock: Clock) -> Self {
        let fixed = [
            "serve",
            "--listen=127.0.0.1:0",
            "--rate-limit=off",
            "--admin-email",
            OPERATOR_EMAIL,
            "--admin-password",
            PASSWORD,
        ];
        let mut options = Options::parse_from(fixed.map(String::from).into_iter().chain(flags));
        options.storage.data_dir = folder.path().to_owned();
        let server = Server::start(&options, clock.clone()).await.unwrap();
        server.started().await.unwrap();
        let operator = Client::new(&server.url()).signed_in(OPERATOR_EMAIL, PASSWORD).await;
        Self {
            operator,
            clock,
            storage: options.storage,
            server: Some(server),
            folder: Some(folder),
        }
    }

    pub async fn club(&self) -> Club {
        Club::found(&self.operator).await
    }

    pub fn set_clock(&self, now: &str) {
        self.clock.set(now.parse().unwrap());
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if let Some((server, folder)) = self.server.take().zip(self.folder.take()) {
            tokio::task::block_in_place(|| {
                tokio::runtime::Handle::current().block_on(server.stop())
            });
            drop(folder);
        }
    }
}
