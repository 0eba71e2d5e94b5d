package releaserun

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// The limits are in bytes of JSON. Together they keep a ReleaseRun under MaxSize.
const (
	// MaxSize is the most that a ReleaseRun takes up.
	MaxSize = 192 << 10
	// MaxDiff is the most that its diff does.
	MaxDiff = 64 << 10

	maxLog = 64 << 10
	// maxLogStart is the part of maxLog that is for a log's first entries.
	maxLogStart = 16 << 10
	maxEntry    = 8 << 10
	maxFindings = 24 << 10
	// maxChecks is the part of maxLog that readings may take.
	maxChecks  = 24 << 10
	maxMessage = 4 << 10
	maxName    = 512

	// These are counts.
	maxSteps   = 40
	maxResults = 10
	maxChanged = 20
)

// cutMark ends a text that was shortened.
const cutMark = "... (the rest was cut)"

// size is what a value takes up when stored. JSON spends up to six bytes on one character.
func size(value any) int {
	// The API's types always encode.
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

// fit shortens a text that would take up more than limit.
func fit(text string, limit int) string {
	if len(text) <= limit && size(text) <= limit {
		return text
	}
	text = text[:min(len(text), limit)]
	room := limit - len(cutMark)
	for taken := size(text); taken > room; taken = size(text) {
		text = text[:len(text)*room/taken]
	}
	return strings.ToValidUTF8(text, "") + cutMark
}

// fitLog drops the middle of a long log. Its start says what the run was about, and its end how it went.
func fitLog(log []v1alpha1.LogEntry, limit int) []v1alpha1.LogEntry {
	start, room := 0, limit
	// The start ends at an earlier gap, since a reader has been told of that.
	for ; start < len(log) && log[start].Number == start+1; start++ {
		taken := size(log[start]) + 1
		if room-taken < limit-maxLogStart {
			break
		}
		room -= taken
	}
	end := len(log)
	for ; end > start; end-- {
		if room -= size(log[end-1]) + 1; room < 0 {
			break
		}
	}
	return slices.Delete(log, start, end)
}

func fitPreflight(preflight *v1alpha1.Preflight) *v1alpha1.Preflight {
	if preflight == nil {
		return nil
	}
	fitted, room := *preflight, maxFindings
	fitted.Findings = nil
	for _, finding := range preflight.Findings {
		finding.Cause = fit(finding.Cause, maxMessage)
		if room -= size(finding) + 1; room < 0 {
			fitted.Omitted++
		} else {
			fitted.Findings = append(fitted.Findings, finding)
		}
	}
	return &fitted
}

func fitChart(chart *v1alpha1.RunChart) *v1alpha1.RunChart {
	if chart == nil {
		return nil
	}
	return &v1alpha1.RunChart{
		Name:           fit(chart.Name, maxName),
		Version:        fit(chart.Version, maxName),
		Digest:         fit(chart.Digest, maxName),
		SourceRevision: fit(chart.SourceRevision, maxName),
	}
}

func fitApproval(approval *v1alpha1.RunApproval) *v1alpha1.RunApproval {
	if approval == nil {
		return nil
	}
	fitted := *approval
	fitted.By, fitted.Reason = fit(approval.By, maxName), fit(approval.Reason, maxMessage)
	return &fitted
}
