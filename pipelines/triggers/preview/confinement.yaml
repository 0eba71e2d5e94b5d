# A preview renders what a stranger wrote. Its ServiceAccount has no role, no token and no Secrets: give it none.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-previewer
automountServiceAccountToken: false
---
# A pull request chooses the URLs that its sources are fetched from. Add a rule for each private server of yours.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: helm-preview
spec:
  podSelector:
    matchLabels:
      helmrun.dev/untrusted: "true"
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock:
            cidr: 2000::/3
      ports:
        - {port: 443, protocol: TCP}
