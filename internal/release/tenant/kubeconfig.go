package tenant

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

func (c Connector) remoteConfig(ctx context.Context, hr *helmv2.HelmRelease) (*rest.Config, error) {
	ref := hr.Spec.KubeConfig
	switch {
	case c.KubeConfig != nil:
		config, err := c.fromKubeConfig(c.KubeConfig)
		if err != nil {
			return nil, failure.Errorf("%s: %w", failure.KubeConfig, err)
		}
		return config, nil
	case ref.SecretRef != nil:
		key := client.ObjectKey{Namespace: hr.Namespace, Name: ref.SecretRef.Name}
		config, err := c.fromSecret(ctx, key, ref.SecretRef.Key)
		if err != nil {
			secret := failure.Object("Secret " + key.String())
			return nil, failure.Errorf("%s.secretRef: %s: %w", failure.KubeConfig, secret, err)
		}
		return config, nil
	case ref.ConfigMapRef != nil:
		key := client.ObjectKey{Namespace: hr.Namespace, Name: ref.ConfigMapRef.Name}
		config, err := c.fromConfigMap(ctx, key)
		if err != nil {
			configMap := failure.Object("ConfigMap " + key.String())
			return nil, failure.Errorf("%s.configMapRef: %s: %w", failure.KubeConfig, configMap, err)
		}
		return config, nil
	}
	return nil, failure.Errorf("%s is empty. Give it a secretRef or a configMapRef, or remove it", failure.KubeConfig)
}

func (c Connector) fromSecret(ctx context.Context, key client.ObjectKey, dataKey string) (*rest.Config, error) {
	var secret corev1.Secret
	if err := c.Objects.Get(ctx, key, &secret); err != nil {
		return nil, err
	}
	data, err := kubeconfigIn(secret.Data, dataKey)
	if err != nil {
		return nil, err
	}
	return c.fromKubeConfig(data)
}

// fromKubeConfig passes on no error of the kubeconfig library, since those quote the file.
func (c Connector) fromKubeConfig(data []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, errors.New("it does not hold a kubeconfig. Check it with kubectl config view --kubeconfig")
	}
	if err := clientcmdapi.MinifyConfig(file); err != nil {
		return nil, errors.New("the kubeconfig needs a current-context that names one of its clusters and users")
	}
	if err := permitted(file, c.Policy.KubeConfig); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New(
			"the kubeconfig's current context is incomplete: it needs a server, and one kind of credentials",
		)
	}
	if server, err := url.Parse(config.Host); err != nil || server.User != nil {
		return nil, errors.New("the kubeconfig's server must be a URL with no user or password in it")
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, errors.New("the kubeconfig's certificate authority, client certificate or key is not valid PEM")
	}
	return config, nil
}

func kubeconfigIn(data map[string][]byte, key string) ([]byte, error) {
	if key != "" {
		if len(data[key]) == 0 {
			return nil, fmt.Errorf("its key %q is missing or empty", key)
		}
		return data[key], nil
	}
	for _, usual := range []string{"value", "value.yaml"} {
		if len(data[usual]) > 0 {
			return data[usual], nil
		}
	}
	return nil, errors.New(
		`it has neither of the keys "value" and "value.yaml". Name the right one in spec.kubeConfig.secretRef.key`,
	)
}

// permitted refuses what would let a tenant run a program in our pod, or present its files, such as its token.
func permitted(file *clientcmdapi.Config, allowed policy.KubeConfig) error {
	refuse := func(what, fix, field string) error {
		// Few Tasks run where a policy binds them.
		hint := failure.Hint{Text: fix + ", or have kubeConfig." + field + " set in the policy", TaskText: fix}
		return failure.Stall(failure.AccessDenied, "the kubeconfig %s, which the policy does not allow. %s", what, hint)
	}
	for _, user := range file.AuthInfos {
		if (user.Exec != nil || user.AuthProvider != nil) && !allowed.AllowExec {
			return refuse("uses a credential plugin", "Use a token or a client certificate", "allowExec")
		}
		if user.TokenFile+user.ClientCertificate+user.ClientKey != "" && !allowed.AllowFiles {
			return refuse("reads its credentials from a file", "Embed them", "allowFiles")
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" && !allowed.AllowFiles {
			return refuse("reads its certificate authority from a file", "Embed it", "allowFiles")
		}
		if (cluster.InsecureSkipTLSVerify || !isHTTPS(cluster.Server)) && !allowed.AllowInsecureTLS {
			return refuse(
				"does not check the server by TLS",
				"Give an https server and its certificate authority",
				"allowInsecureTLS",
			)
		}
	}
	return nil
}

func isHTTPS(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Scheme == "https"
}
