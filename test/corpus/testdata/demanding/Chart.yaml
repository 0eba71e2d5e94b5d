apiVersion: v2
name: demanding
description: Does not render with its default values
version: 0.1.0
