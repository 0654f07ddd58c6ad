use anyhow::{Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{Method, Request, body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

/// One client's keep-alive connection, with nothing between it and the socket.
pub struct Connection(http1::SendRequest<Full<Bytes>>);

impl Connection {
    pub async fn open(url: &str) -> Result<Self> {
        let socket = TcpStream::connect(url.trim_start_matches("http://")).await?;
        socket.set_nodelay(true)?;
        let (sender, driver) = http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(driver);
        Ok(Self(sender))
    }

    /// Waits for the saga, if the call starts one. Any answer but a success is an error.
    pub async fn send(
        &mut self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Result<Bytes> {
        Ok(self.begin(method, path, headers, body).await?.collect().await?.to_bytes())
    }

    /// The same for an answer that is read as it comes.
    pub async fn begin(
        &mut self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Result<Incoming> {
        let mut request = Request::builder()
            .method(method)
            .uri(path)
            .header("host", "localhost")
            .header("prefer", "wait=30");
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if body.is_some() {
            request = request.header("content-type", "application/json");
        }
        let request =
            request.body(body.map(serde_json::to_vec).transpose()?.unwrap_or_default().into())?;
        self.0.ready().await?;
        let (head, body) = self.0.send_request(request).await?.into_parts();
        ensure!(
            head.status.is_success(),
            "{path} answered {}: {}",
            head.status,
            String::from_utf8_lossy(&body.collect().await?.to_bytes())
        );
        Ok(body)
    }
}
