# The sandbox has helmrun's default policy, but for the namespaces of the tests that need the runner's permissions.
policy:
  trustedNamespaces: ["trusted-*"]
