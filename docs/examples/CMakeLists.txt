cmake_minimum_required(VERSION 3.22)
project(lyre_examples LANGUAGES CXX)

find_package(lyre 0.1 REQUIRED)

add_executable(topics topics.cpp)
target_link_libraries(topics PRIVATE lyre::lyre)

add_executable(factorise factorise.cpp)
target_link_libraries(factorise PRIVATE lyre::lyre)
