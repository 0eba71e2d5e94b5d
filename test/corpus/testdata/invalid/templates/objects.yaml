apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
    - port: 70000
