#include "pickup.inl"
#include "pickup_health.inl"
#include "pickup_update.inl"
