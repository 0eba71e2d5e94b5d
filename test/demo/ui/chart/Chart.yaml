apiVersion: v2
name: app
description: A service whose values decide whether it works. make demo-ui pushes it under several names.
version: 1.0.0
