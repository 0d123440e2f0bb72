# Cross-compiles with Debian's g++-aarch64-linux-gnu. ./check says where the libraries are.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
