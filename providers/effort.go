package providers

import (
	"slices"
	"strings"
)

func effortScale() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"}
}

func standardEffort(level string) string {
	if level = strings.ToLower(level); level == "off" || level == "disabled" {
		return "none"
	}
	return level
}

// nearestEffort returns the wanted level if it is offered, else the next higher,
// else the highest. It is empty if none of the offers is a level.
func nearestEffort(wanted string, offered []string) string {
	nearest, reached := "", false
	for _, level := range effortScale() {
		reached = reached || level == standardEffort(wanted)
		if i := slices.IndexFunc(offered, func(offer string) bool { return standardEffort(offer) == level }); i >= 0 {
			if nearest = offered[i]; reached {
				break
			}
		}
	}
	return nearest
}
