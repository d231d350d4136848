#include "pickup.inl"
#include "pickup_bolt.inl"
#include "pickup_preupdate.inl"
