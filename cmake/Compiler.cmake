set(CMAKE_C_STANDARD 11) # CMake 3.20 has no name for C17, which adds no feature to C11.
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE ALLOT_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wformat=2
  -Wvla -Wundef -Wno-missing-field-initializers -fstack-protector-strong
  -ffunction-sections -fdata-sections)
# Bound lazily, a symbol would be looked up again in each child that is forked.
add_link_options(-Wl,--gc-sections -Wl,--as-needed -Wl,-z,relro,-z,now)

if(ALLOT_WERROR)
  add_compile_options(-Werror)
endif()

# Given target by target, since HTCondor's own programs must be able to load the fake driver.
add_library(allot_sanitizers INTERFACE)
if(ALLOT_FUZZ)
  target_compile_options(allot_sanitizers INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(ALLOT_SANITIZE OR ALLOT_FUZZ)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(allot_sanitizers INTERFACE ${sanitize})
  target_link_options(allot_sanitizers INTERFACE ${sanitize})
endif()
