apiVersion: v2
name: different
description: Stores its cluster's identity, so that no two clusters agree on it
version: 0.1.0
