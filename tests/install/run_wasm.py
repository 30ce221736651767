"""Runs a WASI program, or calls the C API of a module as a host would. It needs wasmtime."""

import struct
import sys

import numpy as np
import wasmtime

# The places of the table's members, in words of 32 bits.
INPUT_COUNT, INPUTS, OUTPUT_COUNT, LOAD_FILE, CREATE_CONTEXT, RUN = 2, 3, 4, 6, 9, 12
TENSOR, PORT = struct.Struct("<2i10q2I"), struct.Struct("<I2i4x10q")


def instantiate(file):
    engine = wasmtime.Engine()
    store, linker, wasi = wasmtime.Store(engine), wasmtime.Linker(engine), wasmtime.WasiConfig()
    wasi.inherit_stdin()
    wasi.inherit_stdout()
    wasi.inherit_stderr()
    wasi.preopen_dir("/", "/")
    store.set_wasi(wasi)
    linker.define_wasi()
    module = wasmtime.Module.from_file(engine, file)
    return store, linker.instantiate(store, module).exports(store)


def host(store, exports):
    """Reads and prints what run_model.c does."""
    memory = exports["memory"]

    def read(address, size):
        return bytes(memory.read(store, address, address + size))

    def place(data):
        address = exports["malloc"](store, len(data))
        memory.write(store, data, address)
        return address

    exports["_initialize"](store)
    table = struct.unpack("<16I", read(exports["net_c_api"](store), 64))
    error = place(bytes(400))

    def call(member, *arguments):
        function = exports["__indirect_function_table"].get(store, table[member])
        return function(store, *arguments, error)

    path = input()
    numbers = iter(sys.stdin.read().split())
    model = call(LOAD_FILE, 0 if path == "-" else place(path.encode() + b"\0"))
    context = call(CREATE_CONTEXT, model, int(next(numbers)))
    tensors = []
    for index in range(table[INPUT_COUNT]):
        element = PORT.unpack(read(table[INPUTS] + index * PORT.size, PORT.size))[1]
        dims = [int(next(numbers)) for _ in range(int(next(numbers)))]
        values = np.fromiter(numbers, float, np.prod(dims)).astype({1: "<f4", 7: "<i8"}[element])
        tensors.append([element, len(dims), *(dims + [0] * 10)[:10], place(values.tobytes()), 0])
    outputs = place(bytes(TENSOR.size * table[OUTPUT_COUNT]))

    def run():
        inputs = place(b"".join(TENSOR.pack(*tensor) for tensor in tensors))
        return call(RUN, context, inputs, len(tensors), outputs, table[OUTPUT_COUNT])

    tensors[0][1] -= 1
    assert not run()
    print(read(error, 400).partition(b"\0")[0].decode())
    tensors[0][1] += 1
    assert run(), read(error, 400)
    _, rank, *dims, data, _ = TENSOR.unpack(read(outputs, TENSOR.size))
    np.savetxt(sys.stdout, np.frombuffer(read(data, 4 * int(np.prod(dims[:rank]))), "<f4"))


if __name__ == "__main__":
    store, exports = instantiate(sys.argv[1])
    if "_start" in exports:
        exports["_start"](store)
    else:
        host(store, exports)
