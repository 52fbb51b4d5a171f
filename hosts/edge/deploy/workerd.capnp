# For workerd itself: npx workerd serve workerd.capnp
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [
    (name = "verifier", worker = .verifier),
    # The verifier makes no request, so it may reach nothing.
    (name = "internet", network = (allow = [])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:8787", http = (), service = "verifier")],
);

const verifier :Workerd.Worker = (
  compatibilityDate = "2025-01-01",
  modules = [
    (name = "worker.js", esModule = embed "worker.js"),
    (name = "verifier.js", esModule = embed "verifier.js"),
    (name = "core.wasm", wasm = embed "core.wasm"),
    (name = "trust.json", json = embed "trust.json"),
  ],
);
