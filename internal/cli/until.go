package cli

import "time"

// parseUntil reads the flag --until, which is a duration from now or a time to come.
func parseUntil(text string, now time.Time) (time.Time, error) {
	until, err := time.Parse(time.RFC3339, text)
	if duration, durationErr := time.ParseDuration(text); durationErr == nil {
		until, err = now.Add(duration).Round(time.Second), nil
	}
	switch {
	case err != nil:
		return until, badInput(
			"--until %q is neither a duration such as 2h nor a time such as 2030-01-31T09:00:00Z", text)
	case !until.After(now):
		return until, badInput("--until is %s, which has passed. Give a later time", text)
	}
	return until, nil
}
