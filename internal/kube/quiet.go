package kube

import (
	"io"
	"log"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// RouteLibraryLogs sends what Kubernetes' libraries log to logger. It drops what goes to Go's standard logger,
// because Helm prints values there, those from Secrets included.
func RouteLibraryLogs(logger logr.Logger) {
	log.SetOutput(io.Discard)
	klog.SetLogger(logger)
	ctrllog.SetLogger(logger)
}
