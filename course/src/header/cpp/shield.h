// Visual Studio's standard library bears the macros min and max, and GCC's does not.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
THE_INCLUDE
#pragma pop_macro("max")
#pragma pop_macro("min")
