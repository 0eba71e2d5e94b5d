# Shown in a ConfigMap named for the release, beside the chart's version and all the values.
message: hello
limits: {cpu: 1, memory: 2}
# A Deployment: "ready", or "unready" for one whose pod can't be scheduled.
workload: ""
# Jobs by name, each with a script and perhaps a hook's events and a ttl.
jobs: {}
# Test pods: a script by name.
tests: {}
# Any further objects, as templates by name.
objects: {}
# For claims and other objects that hold data, see templates/storage.yaml.
