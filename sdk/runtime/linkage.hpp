// Each generated folder has its own copy of the runtime and the kernels, and a program may link
// several. So a .cpp file marks what it defines for others, and the linker keeps one copy.
#ifndef ONNXCONV_RUNTIME_LINKAGE_HPP
#define ONNXCONV_RUNTIME_LINKAGE_HPP

#if defined(_WIN32) && !defined(__clang__)
// MinGW's linker does not find a weak function in another object.
#define ONNXCONV_SHARED [[gnu::used]] inline
#else
#define ONNXCONV_SHARED [[gnu::weak]]
#endif

#endif
