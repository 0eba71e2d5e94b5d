# A comment at the top.
base: &base
  port: 5432
  ratio: 0.5
db:
  <<: *base
  # sops:enc
  password: "yes"
  pin: "0123" # sops:enc
  enabled: true
hosts:
  # A comment in a list.
  - a
  - name: b
empty: {map: {}, list: [], none: null, text: ""}
certificate: |
  first line
  second line
