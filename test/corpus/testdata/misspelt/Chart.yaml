apiVersion: v2
name: misspelt
version: 1.0.0
