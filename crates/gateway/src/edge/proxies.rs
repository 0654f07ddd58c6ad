use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

/// The peers whose `X-Forwarded-For` is believed.
#[derive(Clone, Default)]
pub struct TrustedProxies(pub Vec<IpNet>);

pub fn address_or_network(text: &str) -> Result<IpNet, &'static str> {
    let network = text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "expected an address, or a network such as 10.0.0.0/8")
}

impl TrustedProxies {
    /// Each proxy appends its peer, so this reads from the right, up to the first address that is
    /// no proxy. Whatever stands before that, the client may have made up.
    pub(super) fn client(&self, peer: SocketAddr, headers: &HeaderMap) -> SocketAddr {
        let lines = headers.get_all("x-forwarded-for").into_iter();
        let mut hops = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
        let mut client = peer;
        while self.0.iter().any(|proxies| proxies.contains(&client.ip().to_canonical())) {
            let Some(before) = hops.next_back().and_then(address) else { break };
            client = before;
        }
        client
    }
}

/// Some proxies add the port.
fn address(hop: &[u8]) -> Option<SocketAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|address| SocketAddr::new(address, 0))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_client_is_the_nearest_hop_that_is_no_trusted_proxy() {
        let trusted = ["192.0.2.0/24", "2001:db8::1"].map(|it| address_or_network(it).unwrap());
        let cases: [(&str, &[&str], &str); 8] = [
            ("203.0.113.9:1", &["198.51.100.1"], "203.0.113.9"),
            ("192.0.2.1:1", &[], "192.0.2.1"),
            ("192.0.2.1:1", &["made up é, 198.51.100.7, 198.51.100.1"], "198.51.100.1"),
            ("192.0.2.1:1", &["198.51.100.7", "198.51.100.1, 192.0.2.2"], "198.51.100.1"),
            ("192.0.2.1:1", &["198.51.100.7, unknown"], "192.0.2.1"),
            ("192.0.2.1:1", &["198.51.100.1:4711"], "198.51.100.1"),
            ("[::ffff:192.0.2.1]:1", &["198.51.100.1"], "198.51.100.1"),
            ("[2001:db8::1]:1", &["[2001:db8:7::1]:4711"], "2001:db8:7::1"),
        ];
        for (peer, lines, expected) in cases {
            let mut headers = HeaderMap::new();
            for line in lines {
                headers.append("x-forwarded-for", line.as_bytes().try_into().unwrap());
            }
            let client = TrustedProxies(trusted.to_vec()).client(peer.parse().unwrap(), &headers);
            assert_eq!(client.ip().to_string(), expected, "{peer} {lines:?}");
        }
    }
}
