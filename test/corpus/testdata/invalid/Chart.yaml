apiVersion: v2
name: invalid
description: Renders, but the API server refuses it
version: 0.1.0
