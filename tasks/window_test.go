package tasks

import "testing"

func TestATaskObeysWindows(t *testing.T) {
	r := newRig(t)
	for _, message := range []string{"first", "second"} {
		r.run("helm-deploy", r.app(with{"values": "message: " + message})).succeeds()
	}
	r.Window("freeze", "type: Deny")
	r.run("helm-deploy", r.app(with{"values": "message: third"})).fails("DeployWindow $NS/freeze denies changes now")
	r.run("helm-uninstall", with{"release": "web"}).fails("DeployWindow $NS/freeze denies changes now")
	r.run("helm-rollback", with{"release": "web"}).succeeds()
	r.Equal("message", r.Message("web"), "first")

	r.Window("freeze", "type: Deny, except: [web]")
	r.run("helm-deploy", r.app(with{"values": "message: third"})).succeeds()
}
