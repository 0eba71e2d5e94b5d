#ENC[AES256_GCM,data:mNklnyF1u+dhiqb9+CSg+eUJJUYCZA==,iv:IdOzzvHX5YL2oc5nsIXhxl7oQJcsSQnMS+Xam23Cq3U=,tag:Y9SpdMD17Zhtv2uQDJvOvQ==,type:comment]
base:
    port: ENC[AES256_GCM,data:PBpEfw==,iv:xThxXsdBQcy0pojO1jNP7A3BdntC1LwrmOUJQIZ1f8g=,tag:i6L+/I/ajuEcJUh3pTIy/A==,type:int]
    ratio: ENC[AES256_GCM,data:PBMd,iv:I9Kj9QrCQ0HuiPcronAGT8V8mfE60V5OFGGdrZE9tLg=,tag:+FdVSN+H52zB+p/AGlEbfA==,type:float]
db:
    !!merge <<:
        port: ENC[AES256_GCM,data:W+Xb2g==,iv:cBe5L0HzzsNFkWdwJi2yJuFjXvx10TcQ+/F6XGmJbq8=,tag:NpbsEhQegrIYRbz0o3PkHQ==,type:int]
        ratio: ENC[AES256_GCM,data:Va7W,iv:m7rwmbUf5GgNOC3qKXnQz2sK0rmhK8Gkvw81ypkt6/U=,tag:p6Uhvt76wK38JyXfzDBESg==,type:float]
    #ENC[AES256_GCM,data:XrA3bw7A8Eq3,iv:jnp1u2QzixNtj9HPoqdiyDFQ7haMtCx6dRS/szroORE=,tag:rVarCp8kivS7oB/xT5/g8g==,type:comment]
    password: ENC[AES256_GCM,data:0K7P,iv:Q3udH3zZkZ70yWJcOulmgWeyg/0S+f6fdQa2u8GgoJg=,tag:StXKDFkDyo1gXzAFDqHv+Q==,type:str]
    pin: ENC[AES256_GCM,data:k0AbMA==,iv:Rwcxxc0rowXQtTKv2PvWRBS7CBxTKzAMkbvz1rHpTqs=,tag:hvz9VAZKT55482XgyeRIVw==,type:str] #ENC[AES256_GCM,data:FkZw61euoMq+,iv:AU8DDQR/KBLa0jglSYcTa+ksPpcm8KK1i4wNpKesKmA=,tag:vb1FZOQL+8e4p+qOR3uQFQ==,type:comment]
    enabled: ENC[AES256_GCM,data:dT9RkQ==,iv:1GeOI027FKTRLNseccxmvaJ00IsZfwkBZ7jOZGcCTMk=,tag:GeahRKNcvBZtT8hiEd8OgQ==,type:bool]
hosts:
    - ENC[AES256_GCM,data:ga8L8k1hYLiZEFbiPWGBWfgl/FQB,iv:O8TOEAfkkzsqA/MPg7fj/jGA8Xfoa0oAPC04LsGvDUE=,tag:gvNGKXqB31j7H84cV5vokA==,type:comment]
    - ENC[AES256_GCM,data:bA==,iv:08r/LbtHssa2bRIiq2ZXAM0wsHjRHxGumpYq9bv4Nqo=,tag:lJ6HGkJNJg6RjqAA1jsN5Q==,type:str]
    - name: ENC[AES256_GCM,data:4A==,iv:DoRkAVv4fdPKVE1bjmJFHTCcOaExuHc1nIdXRUaD7Ro=,tag:XPAa0hH96z83HlEQl7CEmA==,type:str]
empty:
    map: {}
    list: []
    none: null
    text: ""
certificate: ENC[AES256_GCM,data:sactY0qylypJTKxi8cS3zMqjUhnG8To=,iv:tRaqECc2fmtexP5T2mAZfTOZ2aAPtHfB0mvla0cRfbE=,tag:fQ88W8QJ2uotW+C0CXdbZA==,type:str]
sops:
    key_groups:
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBOWlpkeDNtTzJrdUppb1d1
                NjRWQlhTSHNmWDVzZEUvalZJQW9mN3VnZFJFClVaT3VLUi9kbi9jZnQ3VGxuN1Jo
                Wk1QTlVnVlAvOUNGTWpjTit2ZVJaR2MKLS0tIGVGL25MbHJCYUtkeHVaazVyNE9R
                dHNsNHg0TVZBWCtkYU93c0tCUUpCa2cK2rvYuKa0hS94IMw66EvgasAYrCdxZSFi
                47bna4WUKFcE1gxQrSRk9Xa/SsRHdinhwAmGokFNpXTZDCWlY5mXP4k=
                -----END AGE ENCRYPTED FILE-----
              recipient: age1fjnkheapep5fx6v5m7wjgxyw96vzupnt4r35jn2mah70e5uha3xsm6n0zp
          hc_vault: []
        - age: []
          hc_vault: []
          pgp:
            - created_at: "2027-01-01T01:47:14Z"
              enc: |-
                -----BEGIN PGP MESSAGE-----

                hF4DVd7dHXUM+SgSAQdA72NyrStOYTE65sCSHSUWofxte7XZJiknmFNx8FKItmMw
                eW5ZpKvAGdwUpOldB9uuzaEUxpSgHkH6crgMbm/ycvS9eir3GQw7AEintxRv8egS
                0l8BgXBcbnKN9zuDDziXUijBhFsGIW67OxBfKpaI7IDnJWkTZlGaaIsjvKc6/6Ko
                1wGzgJx56LJ2WDpQMw2ELZD2jS7Nu9+O0ZG4FK31PmaRuh0Uz63gkTRM13S6Y++R
                sQ==
                =AJnh
                -----END PGP MESSAGE-----
              fp: 9B77A524B557E9061811E1B0B76BBB2DE912B2AE
    lastmodified: "2027-01-01T01:47:14Z"
    mac: ENC[AES256_GCM,data:r1bq6mcJ3S8FmH2j964j8CjR54F5Gkrb0NzRM6keVW2Fa4K5Ib6CsLaLCva1PjwrDOOgye9JCKaIXqD64rSy29APtBQb9EzkfqXhcRhsL7iTfmjV7CDokmHySGbSvz8fUOr20X//PJ0GHpYuwFkqkAA/y9+tZaJSR5EaWnJyopA=,iv:JZUvKpTAM8waa3VQjHQdNCFsNbHUcSS56DioEaQ2LjQ=,tag:glrFr37hrk03xN09fDWgJQ==,type:str]
    shamir_threshold: 2
    unencrypted_suffix: _unencrypted
    version: 3.13.1
