# What the server answers.
greeting: Hello
# Any image with busybox on its PATH.
image: busybox:1.37
serviceType: ClusterIP
