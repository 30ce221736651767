"""The structs of onnxconv/runtime/c_api.h."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)

MAX_RANK = 10


class String(Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


class Tensor(Structure):
    _fields_ = (
        ("element", c_int32),
        ("rank", c_int32),
        ("dims", c_int64 * MAX_RANK),
        ("data", c_void_p),
        ("owner", c_void_p),
    )


class Port(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("element", c_int32),
        ("rank", c_int32),
        ("dims", c_int64 * MAX_RANK),
    )


class Metadata(Structure):
    _fields_ = (("key", String), ("text", String))


class Failure(Structure):
    _fields_ = (("message", c_char * 400),)


_TENSORS = (POINTER(Tensor), c_size_t)
_FAILURE = POINTER(Failure)


class Api(Structure):
    _fields_ = (
        ("version", c_uint32),
        ("name", c_char_p),
        ("input_count", c_size_t),
        ("inputs", POINTER(Port)),
        ("output_count", c_size_t),
        ("outputs", POINTER(Port)),
        ("load_file", CFUNCTYPE(c_void_p, c_char_p, _FAILURE)),
        ("load_memory", CFUNCTYPE(c_void_p, c_void_p, c_size_t, _FAILURE)),
        ("destroy_model", CFUNCTYPE(None, c_void_p)),
        ("create_context", CFUNCTYPE(c_void_p, c_void_p, c_int32, _FAILURE)),
        ("destroy_context", CFUNCTYPE(None, c_void_p)),
        ("prepare", CFUNCTYPE(c_bool, c_void_p, c_size_t, _FAILURE)),
        ("run", CFUNCTYPE(c_bool, c_void_p, *_TENSORS, *_TENSORS, _FAILURE)),
        ("release", CFUNCTYPE(None, POINTER(Tensor))),
        # From version 2 on.
        ("map_file", CFUNCTYPE(c_void_p, c_char_p, _FAILURE)),
        ("trim", CFUNCTYPE(None, c_void_p)),
        # From version 3 on.
        ("metadata", CFUNCTYPE(c_bool, c_size_t, POINTER(Metadata))),
        # From version 4 on.
        ("create_state", CFUNCTYPE(c_void_p, c_void_p, _FAILURE)),
        ("copy_state", CFUNCTYPE(c_void_p, c_void_p, _FAILURE)),
        ("reset_state", CFUNCTYPE(None, c_void_p)),
        ("destroy_state", CFUNCTYPE(None, c_void_p)),
        ("run_with_state", CFUNCTYPE(c_bool, c_void_p, c_void_p, *_TENSORS, *_TENSORS, _FAILURE)),
    )
