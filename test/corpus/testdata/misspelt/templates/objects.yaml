apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selecter: {app: web}
  ports: [{port: 80}]
