apiVersion: v2
name: four
description: Four objects that nothing else in a cluster reacts to, so that a thousand releases load the controller alone
version: 0.1.0
