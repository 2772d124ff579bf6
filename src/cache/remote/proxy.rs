//! Which proxy a request goes through. The variables mean what they mean to curl, and each serves its own scheme.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use ureq::{Proxy, ProxyProtocol};
use url::Url;

/// The values of the variables. A proxy's address may hold a password.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Proxies {
    http: Option<String>,
    https: Option<String>,
    exceptions: String,
}

impl Proxies {
    /// `variable` gives the value of one that is set and not empty.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
        let of_scheme = |name| either_case(name).or_else(|| either_case("all_proxy"));
        let exceptions = either_case("no_proxy").unwrap_or_default();
        Self { http: of_scheme("http_proxy"), https: of_scheme("https_proxy"), exceptions }
    }

    /// The proxy for the server at `url`, if it has one. The error does not quote it.
    pub fn to(&self, url: &Url) -> Result<Option<Proxy>, &'static str> {
        let address = if url.scheme() == "https" { &self.https } else { &self.http };
        let Some(address) = address.as_ref().filter(|_| !self.excepts(url.host_str().unwrap_or_default()))
        else {
            return Ok(None);
        };
        let proxy = Proxy::new(address).map_err(|_| "the proxy's address cannot be read")?;
        match proxy.protocol() {
            ProxyProtocol::Http | ProxyProtocol::Https => Ok(Some(proxy)),
            _ => Err("a SOCKS proxy cannot be used; name the remote's host in NO_PROXY to do without it"),
        }
    }

    /// A name stands for that host and for all below it, and a range such as `10.0.0.0/8` for its addresses.
    fn excepts(&self, host: &str) -> bool {
        let host = host.trim_matches(['[', ']']);
        let (address, host) = (host.parse::<IpAddr>().ok(), format!(".{host}"));
        self.exceptions.split([',', ' ']).filter(|name| !name.is_empty()).any(|name| {
            let domain = name.trim_matches(['*', '.', '[', ']']).to_ascii_lowercase();
            let holds = |range: IpNet| address.is_some_and(|address| range.contains(&address));
            name == "*" || name.parse().is_ok_and(holds) || host.ends_with(&format!(".{domain}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hosts of the proxies for an `http` and an `https` remote. Nothing is connected to.
    fn chosen(environment: &str) -> [String; 2] {
        let variable = |name: &str| {
            environment.split(';').find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        ["http", "https"].map(|scheme| {
            let proxy = Proxies::read(variable).to(&format!("{scheme}://cache.team.test/a").parse().unwrap());
            proxy.map_or("refused".into(), |proxy| proxy.map_or("none".into(), |it| it.host().into()))
        })
    }

    #[test]
    fn a_range_excepts_its_own_addresses() {
        let proxies = Proxies { exceptions: "10.0.0.0/8,fd00::/8".into(), ..Proxies::default() };
        let hosts = ["10.1.2.3", "[fd00::1]", "11.0.0.1", "ten.test"];
        assert_eq!(hosts.map(|host| proxies.excepts(host)), [true, true, false, false]);
    }

    #[test]
    fn each_variable_serves_its_own_scheme() {
        for (environment, expected) in [
            ("HTTP_PROXY=a", ["a", "none"]),
            ("HTTPS_PROXY=http://b:8080", ["none", "b"]),
            ("ALL_PROXY=c;https_proxy=b;HTTPS_PROXY=x", ["c", "b"]),
            ("all_proxy=c;NO_PROXY=other.test, TEAM.test", ["none", "none"]),
            ("all_proxy=c;no_proxy=.team.test", ["none", "none"]),
            ("all_proxy=c;no_proxy=eam.test,cache", ["c", "c"]),
            ("all_proxy=socks5://c;http_proxy=not a url", ["refused", "refused"]),
            ("all_proxy=socks5://c;no_proxy=*", ["none", "none"]),
        ] {
            assert_eq!(chosen(environment), expected, "{environment}");
        }
    }
}
