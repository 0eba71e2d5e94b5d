apiVersion: v2
name: varying
description: Values from chance and the clock, and a hook with a random name
version: 0.1.0
