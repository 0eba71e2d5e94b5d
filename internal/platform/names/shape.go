package names

// ShapeAnnotation on a HelmRelease is one of Shapes. It overrides the controller's --run-shape.
const ShapeAnnotation = "helmrun.dev/run-shape"

// The shapes of a run on Tekton.
const (
	// AutoShape is CompactShape while runs are queueing, and otherwise SeparateShape.
	AutoShape = "auto"
	// CompactShape has all the steps in one container.
	CompactShape = "compact"
	// SeparateShape has a container for each step.
	SeparateShape = "separate"
)

// Shapes lists the values of ShapeAnnotation and --run-shape.
func Shapes() []string { return []string{AutoShape, CompactShape, SeparateShape} }

// CompactStep is the one step of a compact run, and its binary.
const CompactStep = "compact"

// StepsDigestAnnotation is a digest of a built-in Pipeline's steps, as they were shipped.
const StepsDigestAnnotation = "helmrun.dev/steps-digest"

// IsBuiltInPipeline says whether a Pipeline is one of the three that consist of helmrun's steps alone, in one pod.
func IsBuiltInPipeline(name string) bool {
	return name == ReleasePipeline || name == RollbackPipeline || name == UninstallPipeline
}
