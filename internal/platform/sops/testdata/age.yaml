#ENC[AES256_GCM,data:7aIw7J8y9cdst3/uaRQOJKnMwKxC+w==,iv:JqTEwmZho50ld+4KTam+2Nd8A4zqZ6Ur3q3uKFnDVXg=,tag:dL+7ZVXgjt5GH/JMjjZynQ==,type:comment]
base:
    port: ENC[AES256_GCM,data:keKsnA==,iv:cKT+RvvqCe0kZT9W4meXB/5rYVqJDB7lOGUaJFP57Ao=,tag:fQgT1EW2kahXyOpBLsSzDw==,type:int]
    ratio: ENC[AES256_GCM,data:jOVY,iv:wpmLEVJRHwj9r6zyTfybqqftTqa+AH6/2sMVqimx0IA=,tag:7IJIMaPZ0qmWfQBsObEU/w==,type:float]
db:
    !!merge <<:
        port: ENC[AES256_GCM,data:VZ5c0A==,iv:iUo39kA6B+dAjASRVjgKszDQqUYXNXOl0ZGnosHC6Us=,tag:2o+3DEUc+Ajry0D08s+Pdw==,type:int]
        ratio: ENC[AES256_GCM,data:1MZc,iv:hERSp7mmlxpkIu8bWHxTFzYhZgnr3MQjHHYdHHtQ3LI=,tag:GPhSrgxGGrMkEa73itC24Q==,type:float]
    #ENC[AES256_GCM,data:GZRXQ8GX7t1G,iv:53MPlmj8xL7/4hO59eES9B04WGcz+Ct+Qi+f5gl/j/s=,tag:aIEMAtqO6ZOBZceMIyCxIg==,type:comment]
    password: ENC[AES256_GCM,data:1YoP,iv:8AUjKqAk+A7dpTBlZp+54g9XCKGdMYUnRW4eQVz2IVo=,tag:T0R4/VMndnmuZA+fzIrrrQ==,type:str]
    pin: ENC[AES256_GCM,data:ENo6oA==,iv:EF3l5RJm5Efu8ZJQEQ2l55xIQtvJTQnJ11LBQeswK6Q=,tag:SG1l86S9MMx6OGOYUaX0jA==,type:str] #ENC[AES256_GCM,data:y5Q69c/C3KNJ,iv:t+bGsA4sOv99jE6HNqZAV2bjB4YfCxP8mywDmWddS+M=,tag:FSWoMhDV2SAVtsxdtht1Mg==,type:comment]
    enabled: ENC[AES256_GCM,data:HWcKKA==,iv:ETHVBAGxskS2b8EL9ZQ41uNUmEpebFbFuJuRnl+8KaI=,tag:wBhKPqQwFMRmC77xPE/2uQ==,type:bool]
hosts:
    - ENC[AES256_GCM,data:xxmSQs1YnX/D0par6WPYmF3vRQf9,iv:mFh28XXqgj85OqBDM5fkF7ZS5ATs5chGciSIy9FG6Bs=,tag:cHcQVr5FQMQ3dKEf8S1uAQ==,type:comment]
    - ENC[AES256_GCM,data:yQ==,iv:IJYN65eOgvl3zrwSmKj30ytobZ3UNNfiWfEN3J10Gcs=,tag:mp17lpBHvs/bwvPHZ5yFXA==,type:str]
    - name: ENC[AES256_GCM,data:OA==,iv:amefO9tRT3UZlCJdvCE0/Y6hMyF5U1JmgLoI3CT2eAA=,tag:qMZMM5N53ayGufAk2vcJmw==,type:str]
empty:
    map: {}
    list: []
    none: null
    text: ""
certificate: ENC[AES256_GCM,data:H5Rnu4dThBswveqwogRHUeFelAsQwSY=,iv:fMZhTDQxBPsfV060w3peGFIEdttHYbqvkd1pxvWb8Lw=,tag:QETp/BQ1HaqvgMIXYxUpPw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBPZUhFcWF3WFlMbkltR2hh
            WVk4MVlEUUFCMks3ZmtVUG1haGkzRzRWbFNNCjM2UkwrMkZuWXlrS1NXUzVicXJu
            T1NITUl2eHZqNXFmVnRkVXdLZWNiYm8KLS0tIDJaYi9wc0svZUpZdHh1WXJ4NndH
            Smk4YTNVMklCWkVDbkR1L05CVFg4ZTQKoAcwyqtw0DF2amvjL01/ev1XI0PJiHYw
            DNkk2J9V5TsJBjiQ6vxn8X2sz8fFUdzkdr2LvnZ8Sgs2nr2PZ3/oyA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fjnkheapep5fx6v5m7wjgxyw96vzupnt4r35jn2mah70e5uha3xsm6n0zp
    lastmodified: "2027-01-01T01:47:13Z"
    mac: ENC[AES256_GCM,data:2NvvT+IwCNe9kqco/j6Gklr39DYeSFw/wFwYhBESWgDr3dXwThVABVzg/yn87BYa9oFCBZ7IHJWvNgT1befB6tfMz2teMERaECZQx5zQ4GltlToLZYmeTXvyOe7p4zyCwvp+VkexgVfx6/XlUp4fAmjn0vFOJQUa5biueiP1Rp0=,iv:oKeTxS1aUlC9e751BW4t3nkzpG9PWywObXBilkKCd6Q=,tag:DszKZLOli0e3EL8/U8r0+w==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
