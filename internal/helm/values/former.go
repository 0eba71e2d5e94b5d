package values

import "slices"

// Former returns the strings in an earlier revision's values that may have come from a Secret: those that stand
// where a Secret's value stands now, and those whose place is gone. A rotated password is still a password.
func (c Composed) Former(earlier map[string]any) []string {
	var former []string
	var walk func(then, now any)
	walk = func(then, now any) {
		switch then := then.(type) {
		case map[string]any:
			current, _ := now.(map[string]any)
			for key, value := range then {
				walk(value, current[key])
			}
		case []any:
			current, _ := now.([]any)
			for i, value := range then {
				if i < len(current) {
					walk(value, current[i])
				} else {
					walk(value, nil)
				}
			}
		case string:
			if text, _ := now.(string); now == nil || slices.Contains(c.Secrets, text) {
				former = append(former, then)
			}
		}
	}
	walk(earlier, c.Values)
	return former
}
