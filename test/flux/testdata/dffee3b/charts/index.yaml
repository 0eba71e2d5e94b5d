apiVersion: v1
entries:
  app:
    - name: app
      version: 1.0.0
      urls: [app-1.0.0.tgz]
      digest: 94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
    - name: app
      version: 1.1.0
      urls: [app-1.1.0.tgz]
      digest: c724c121a3b1c6dd4183291fb0217e28dd670e0c1f78f48447637d82928a0542
    - name: app
      version: 1.2.0
      urls: [app-1.2.0.tgz]
      digest: 9911b1dcbf28f4c087e0162223fb7ae785ad406e669f480666abcb1563d821d2
