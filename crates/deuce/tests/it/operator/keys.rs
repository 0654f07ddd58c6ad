use std::{fs, path::Path};

use deuce_runtime::Clock;
use deuce_testkit::{Client, OPERATOR_EMAIL, PASSWORD, cluster_flags, eventually};
use reqwest::Method;
use tempfile::TempDir;

use super::{Ran, deuce};
use crate::app::{App, run};

const FILE: &str = "signing-keys.pem";

async fn keys(arguments: &[&str], folder: &Path) -> Ran {
    deuce(&[&["keys"], arguments].concat(), &[format!("--keys-dir={}", folder.display())]).await
}

async fn learns_of(gateway: &Client, count: usize) {
    let look = || async {
        let set = gateway.outside(Method::GET, "/.well-known/jwks.json").await.expect(200);
        (set["keys"].as_array().unwrap().len() == count).then_some(())
    };
    eventually("the gateway has read its keys", look).await;
}

/// Signs in at one gateway, and has the token accepted by all. Returns the id of its key too.
async fn sign_in(at: &Client, all: [&Client; 2]) -> (Client, String) {
    let client = at.signed_in(OPERATOR_EMAIL, PASSWORD).await;
    for gateway in all {
        client.at(&gateway.url).get("/me").await.expect(200);
    }
    let header = jsonwebtoken::decode_header(client.token.as_ref().unwrap()).unwrap();
    (client, header.kid.unwrap())
}

#[test]
fn a_rotation_signs_nobody_out_though_replicas_learn_of_it_at_different_times() {
    run(async {
        let folders = [TempDir::new().unwrap(), TempDir::new().unwrap()];
        let [here, there] = folders.each_ref().map(TempDir::path);
        let pass_on = |name| fs::copy(here.join(name), there.join(name)).unwrap();
        keys(&["create"], here).await.succeeds("The keys are in");
        pass_on(FILE);
        pass_on("gateway-secret");
        let (flags, mut apps) = (cluster_flags(), vec![]);
        for folder in [here, there] {
            let flags = [&flags[..], &[format!("--keys-dir={}", folder.display())]].concat();
            apps.push(App::start_in(TempDir::new().unwrap(), flags, Clock::default()).await);
        }
        let both @ [early, late] = [&apps[0].operator, &apps[1].operator];
        let (veteran, old) = sign_in(early, both).await;
        keys(&["retire", "--revoke", &old], here).await.fails("the only key");

        keys(&["rotate"], here).await.succeeds("signs from");
        learns_of(early, 2).await;
        assert_eq!(sign_in(early, both).await.1, old);
        pass_on(FILE);
        learns_of(late, 2).await;

        // The new key's time comes, at first for one gateway only.
        let text = fs::read_to_string(here.join(FILE)).unwrap();
        let time = text.lines().find(|line| line.starts_with("Signs-From")).unwrap();
        let now = format!("Signs-From: {}", jiff::Timestamp::now().as_second());
        fs::write(here.join(FILE), text.replace(time, &now)).unwrap();
        let has_switched = || async { Some(sign_in(early, both).await).filter(|it| it.1 != old) };
        let (newcomer, new) = eventually("the new key signs", has_switched).await;
        assert_eq!(sign_in(late, both).await.1, old);
        keys(&["retire"], here).await.succeeds(&format!("{old}  verifies; retire it after"));
        keys(&["list"], here).await.succeeds(&format!("{new}  signs\n"));
        veteran.get("/me").await.expect(200);

        fs::write(there.join(FILE), "not a key").unwrap();
        keys(&["retire", "--revoke", &old], here).await.succeeds(&new);
        learns_of(early, 1).await;
        veteran.get("/me").await.refused(401, "invalid_token");
        for gateway in both {
            newcomer.at(&gateway.url).get("/me").await.expect(200);
        }
    });
}
