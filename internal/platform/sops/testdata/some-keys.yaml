# A comment at the top.
base:
    port: 5432
    ratio: 0.5
db:
    !!merge <<:
        port: 5432
        ratio: 0.5
    # sops:enc
    password: ENC[AES256_GCM,data:SN7I,iv:6S8WmtQzhogjEIqXY6zDHvAjHNkDAkXPKqqzUI+SoQE=,tag:UoOuyQr2xkgnko9HVjdZmQ==,type:str]
    pin: "0123" # sops:enc
    enabled: true
hosts:
    - ENC[AES256_GCM,data:ut+lzpKHZz4lJm9jxsEK352aGm8O,iv:jN/FizAnRIGrexE2KK+g6hNQfwYXC7r5CiVMkfSUTAg=,tag:8Zq61MfGUlHfhwvZ/i9t6Q==,type:comment]
    - ENC[AES256_GCM,data:0w==,iv:EGs2PzOSCLczspUqWseyV8n/Opi9qVn9f5yYCbmwPQo=,tag:Kh3LSJaidLUhn7If0lvpeQ==,type:str]
    - name: ENC[AES256_GCM,data:PA==,iv:NBxyXilXuSq9Khb0CtX7WCd+1wCkvNJ6JJeDQwp82ME=,tag:bNJPED2fsc90ExAshCfuJw==,type:str]
empty:
    map: {}
    list: []
    none: null
    text: ""
certificate: |
    first line
    second line
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBzMzJXRjJxOENaSHA0NjVX
            MTZabUlCTWJybDlteDFodS96KzQ1NnBWc2xnCmZFUDV5Mjk4YUVsNXJ4eTFUeUJR
            VkdRdjVUMHZmRUVHbDM2dllZbXQrUkUKLS0tIFR6emJtRDljcnBRZVlzK3JLenlY
            YVBPSWZkUFVoNWxKbU9MTE4wR1dVSjgKa8yM1zko2xE1gaA6Xfg+aQ9/QqVGwzNC
            itiVXo1jVz75P4qadmJwvTCepAuUGXB+whFsi2BLRqKnn1rABFmUvg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fjnkheapep5fx6v5m7wjgxyw96vzupnt4r35jn2mah70e5uha3xsm6n0zp
    encrypted_regex: ^(password|hosts)$
    lastmodified: "2027-01-01T01:47:14Z"
    mac: ENC[AES256_GCM,data:y/Y6NamqxvuPd+dr/v1B9dLKjgMRhqnmrI3+iZmQ/CuzW81J9aGcwyp4fIq/LjC0Wsc09vkKwTMgX6zBl+mT56/28xWcTU7yCWsIDP/Fx6Fy+rOMJjnNYmDYSSxuOZCQL19TPU4pQVnRjcUo7L5l62SiJ9tu9ZCPsBpJYdmIWRo=,iv:3CZhNDxRVHub0Tm4zodAako3YF+JTbLOFYhINi2MwoQ=,tag:AZPjcxQ3TKuRSRMD6aK1JA==,type:str]
    mac_only_encrypted: true
    version: 3.13.1
