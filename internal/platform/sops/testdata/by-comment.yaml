# A comment at the top.
base:
    port: 5432
    ratio: 0.5
db:
    !!merge <<:
        port: 5432
        ratio: 0.5
    # sops:enc
    password: ENC[AES256_GCM,data:OyW5,iv:+gQNObJ6usngcyBymG2UU5ONHQEXlqUm76V7g+JDw4k=,tag:mz7O9qUo/p7nWs+omt1rBg==,type:str]
    pin: ENC[AES256_GCM,data:TptAaQ==,iv:4IRk8GlhKy3wIidCW1ENmDL6GT9mwoEgzILHxSH+t04=,tag:2Dlshj1lJT1i/Q1FEx8i/A==,type:str] # sops:enc
    enabled: true
hosts:
    # A comment in a list.
    - a
    - name: b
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
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBKTlJkVm84VnZIUzR4SjNE
            OVUzMWtQbCtKZFAwM0xkeHlqcHBPRE9wOFdVCk4rRGcxd2dUL0dPUVFXYUNqdjVJ
            ay9SNnBYYUNFR1BFREtXVzdKUVhzS0EKLS0tIEVIdWJqdmpwNi9hT2p2ZHFyYWhR
            am5tQzIxVzlOUTZJTVJNdTJMMERPeFUKs+3ciJSlBSNs3Uy0UDoq4j+yxuDif/CW
            wo1F/0SeBJzIAw67ZnoVx6xlhh703rYaPtVbEPXQ4uZmgJdTbXmjxQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fjnkheapep5fx6v5m7wjgxyw96vzupnt4r35jn2mah70e5uha3xsm6n0zp
    encrypted_comment_regex: sops:enc
    lastmodified: "2027-01-01T01:47:14Z"
    mac: ENC[AES256_GCM,data:wwCE6PYg/cWFyY6b/akIFmm9LOf2jv+xxRm7sSjo8TC6zZ8pRRefjClXy7xR+V/MG1jHc3SbjH24vFg00PZbhCsoscRbqHldBPMdDfOAyFJf8J/hfv3JqZa0z+6/x+yBuLX+FbeV0ahFr8Ik6vHGbfXNfw/+YLRK8HZmcZttTMs=,iv:nNrZ9qVqnPC4apLF8Xtl/GrADHHpJaQOwwbXJbRSoPA=,tag:zFBUbgfJ1L0sHK/MpK+c2w==,type:str]
    version: 3.13.1
