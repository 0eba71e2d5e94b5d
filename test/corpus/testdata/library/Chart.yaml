apiVersion: v2
name: library
description: Is not for installing
type: library
version: 0.1.0
