package page

import (
	"net/http"

	"gate/domain/fault"
)

// StatusOf returns the HTTP status of a fault, on the page and in the API.
func StatusOf(code fault.Code) int {
	switch code {
	case fault.InvalidArgument, fault.Ambiguous:
		return http.StatusBadRequest
	case fault.Unauthorized:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.NotFound, fault.NotARepository, fault.NotConnected:
		return http.StatusNotFound
	case fault.ProjectMissing:
		return http.StatusGone
	case fault.Conflict, fault.IdempotencyConflict, fault.MemoryStale, fault.ExpansionConflict, fault.InvalidTransition, fault.StepBlocked, fault.NoCommit:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.PlanInvalid, fault.BudgetTooSmall, fault.ProviderUnsupported:
		return http.StatusUnprocessableEntity
	case fault.MemoryBuilding, fault.ProviderUnavailable, fault.ProviderSignedOut, fault.PageUnavailable, fault.Cancelled:
		return http.StatusServiceUnavailable
	case fault.DiskFull:
		return http.StatusInsufficientStorage
	}
	return http.StatusInternalServerError
}
