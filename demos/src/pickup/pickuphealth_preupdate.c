#include "pickup.inl"
#include "pickup_health.inl"
#include "pickup_preupdate.inl"
