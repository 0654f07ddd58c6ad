//! Calls to the API over one raw connection.

use anyhow::{Result, ensure};
use bytes::Bytes;
use deuce_testkit::{Client, Player, text};
use hyper::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::connection::Connection;

pub struct Api<'a> {
    connection: &'a mut Connection,
    pub key: Option<String>,
}

impl<'a> Api<'a> {
    pub fn over(connection: &'a mut Connection) -> Self {
        Self { connection, key: None }
    }

    async fn send(
        &mut self,
        caller: &Client,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Bytes> {
        let bearer = bearer(caller);
        let key = self.key.as_deref().map(|key| ("idempotency-key", key));
        let headers: Vec<_> = [("authorization", &*bearer)].into_iter().chain(key).collect();
        self.connection.send(method, &format!("/api/v1{path}"), &headers, body).await
    }

    async fn call(
        &mut self,
        caller: &Client,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send(caller, method, path, body).await?)?)
    }

    /// Does not parse the answer, which would cost the client more than the server.
    pub async fn get(&mut self, caller: &Client, path: &str) -> Result<()> {
        self.send(caller, Method::GET, path, None).await.map(drop)
    }

    pub async fn post(&mut self, caller: &Client, path: &str, body: Value) -> Result<Value> {
        self.call(caller, Method::POST, path, Some(&body)).await
    }

    pub async fn saga(
        &mut self,
        caller: &Client,
        path: &str,
        body: Value,
        ends: &[&str],
    ) -> Result<Value> {
        let answer = self.post(caller, path, body).await?;
        ensure!(
            ends.iter().any(|state| answer["state"] == *state),
            "{path} did not end {ends:?}: {answer}"
        );
        Ok(answer)
    }

    /// The main saga. Reads only the state, as the clients share the cores with what they measure.
    pub async fn open_request(&mut self, caller: &Client, window: &Value) -> Result<()> {
        #[derive(Deserialize)]
        struct Answer<'a> {
            state: &'a str,
        }
        let answer = self.send(caller, Method::POST, "/partner-requests", Some(window)).await?;
        let Answer { state } = serde_json::from_slice(&answer)?;
        ensure!(state == "OPEN", "a post did not end OPEN: {answer:?}");
        Ok(())
    }

    /// Both post the window with `autoMatch`. Gives the second's request, once it is accepted.
    pub async fn match_up(&mut self, pair: &[Player; 2], mut window: Value) -> Result<Value> {
        window["autoMatch"] = true.into();
        let ends = ["OPEN", "ACCEPT_PENDING", "ACCEPTED"];
        self.saga(&pair[0], "/partner-requests", window.clone(), &ends).await?;
        let mut request = self.saga(&pair[1], "/partner-requests", window, &ends).await?;
        let path = request_path(&request, "");
        for pause in 0..200 {
            if request["state"] == "ACCEPTED" {
                return Ok(request);
            }
            tokio::time::sleep(std::time::Duration::from_millis(pause)).await;
            request = self.call(&pair[1], Method::GET, &path, None).await?;
        }
        anyhow::bail!("a request was never matched: {request}")
    }
}

pub fn bearer(caller: &Client) -> String {
    format!("Bearer {}", caller.token.as_deref().unwrap_or_default())
}

/// `/partner-requests/{id}` and then `rest`.
pub fn request_path(request: &Value, rest: &str) -> String {
    format!("/partner-requests/{}{rest}", text(&request["partnerRequestId"]))
}
