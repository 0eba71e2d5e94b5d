#ENC[AES256_GCM,data:Usr+hm0YJDANRXDPO6+z+N55dlhYRQ==,iv:mOoBJMzZskmFJybsDM1bfgk8gbqjN03DRy7tec0jjGs=,tag:gdwre1hKKDTgBdyxcTDeww==,type:comment]
base:
    port: ENC[AES256_GCM,data:MM1pzQ==,iv:jIpF2n0XUb2vCHfBU6adN8b8V8BjlSPy0PzHe044Sq0=,tag:gQDuxeJXdXjS15574463jg==,type:int]
    ratio: ENC[AES256_GCM,data:qjxr,iv:BfkOYli5lf7iDGKE2YJUhOyeX+qIcrUXVGnZDy0USOU=,tag:Xjf7Pf4GMcW3Mulyc1yZtQ==,type:float]
db:
    !!merge <<:
        port: ENC[AES256_GCM,data:7WigwA==,iv:V0DURw21KHutxG5I4C+SWpGh3N+llfzPODYkXvnahb0=,tag:CjvlD1obcTBGNydZf5j5ow==,type:int]
        ratio: ENC[AES256_GCM,data:rZNC,iv:Xrkbentm2jR6/aRDimEwF64QoPBlHCIZ7doEAeVNcCY=,tag:5RTxnCBYXNKDt+afmsofHw==,type:float]
    #ENC[AES256_GCM,data:++JQwrhpKcQ3,iv:B4bN6QzODFK4ruad92BpEfKh1aCgCA0MHBgkSjWakK0=,tag:GnFjQmvXi3pPxI3YPWaY2g==,type:comment]
    password: ENC[AES256_GCM,data:3hcB,iv:Bg1E2ER+REKzEZR4ef8qmbUwYfhhaWC4E6nNMMAAdyw=,tag:aj+yeIyfGTcR9qTcCHCb3g==,type:str]
    pin: ENC[AES256_GCM,data:g78FTQ==,iv:il4+qu444qjcwJeL43bxbHOE5ocf8L1NSIyoU27bnXE=,tag:/CoCnaz/nq2CW/J2i0tzgg==,type:str] #ENC[AES256_GCM,data:8TqgidUeFtsG,iv:iKVVR/ofuLH6yvXpATH/n9TPjeb1dxDWF8sLHK8QKfg=,tag:qWxGzbHnpxwx/T6V4txU6w==,type:comment]
    enabled: ENC[AES256_GCM,data:0iswfA==,iv:XTrpCTcbeDnE9WAjk/LtYSZJK2osk4Tpgm2G6/04EW0=,tag:Ui+skTmXFg+GlaGIMSsj7Q==,type:bool]
hosts:
    - ENC[AES256_GCM,data:8o/VjPMSjdHuXT3USD0v9pcFZZKa,iv:O3Us69aQ3xsxp1MwW+OaKxL8y4vcjPRaaxBedFLEzG0=,tag:ktCttJt67FH66wKqnVCG+A==,type:comment]
    - ENC[AES256_GCM,data:hg==,iv:her4Km+GG+mvuY5G+gA+T4YWLoJ+jfHVfxzsOegxRdY=,tag:zlOLuxc3Pimbj5G1z1LtRQ==,type:str]
    - name: ENC[AES256_GCM,data:Xw==,iv:o7IR3vmLw4oVACNXO7rfBeP3Ixhb2ADPR42pD8S1gao=,tag:M8XnioMHC6Z3NmgSNee/aA==,type:str]
empty:
    map: {}
    list: []
    none: null
    text: ""
certificate: ENC[AES256_GCM,data:RFNm7KthobeDbA0gIgCpFK3SitGGcgw=,iv:hjXdAkAdYFPBeeNUXTrCS2kSna2b2n1aOf9sIbZJBe4=,tag:uQSLgj1hGwWfBGMbHetr/A==,type:str]
sops:
    lastmodified: "2027-01-01T01:47:13Z"
    mac: ENC[AES256_GCM,data:2319gaNKS/rF/tiT54p/M3gLjeRubN4szDw9f6/Ag2QGMA08kg4g73icFDxRs+/PZRjg2PDr/S08aXLaksed8AqeiCB2DEYqWvamV6AvfYMh4o9Dc38FbwcaEZgQaBoo4RPK08LvzGbEcGFS69bG7iPG4HBUoAOKlzU/+tzddXk=,iv:uvh0C8tBjnx29gx2iEV7aK0FeX67MtPFAlyRzkT41fA=,tag:o+GjGCf8wzB9u7S8lK5rIg==,type:str]
    pgp:
        - created_at: "2027-01-01T01:47:13Z"
          enc: |-
            -----BEGIN PGP MESSAGE-----

            hF4DVd7dHXUM+SgSAQdAKaTI3I2fBVJ0s7pfwKQ61K+5zWVfqvCRMsV7aUkrpRUw
            6Ta+Rhj5DRc025+5t/zwLimDFOwx/H06SZwLsXfungQQ8REbyV7O9u82zZfrE2Vr
            0lwBggJRfhn0go8Tswnu8kqjYrk3vBqyKzBIt6eahG1g4lFXRd7rzByq5Al4fuPB
            Ssy0NTnWCVLnwJQLcvv0sM2fHk7ZfO+X9P4qfuQdP+18xmdyiFzKSE7T6QT/Sg==
            =AuXt
            -----END PGP MESSAGE-----
          fp: 9B77A524B557E9061811E1B0B76BBB2DE912B2AE
    unencrypted_suffix: _unencrypted
    version: 3.13.1
