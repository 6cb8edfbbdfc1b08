demangle = declare_dependency(include_directories: includes)
