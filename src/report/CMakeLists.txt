find_package(nlohmann_json REQUIRED)

lyre_module(report PUBLIC lyre_analysis PRIVATE lyre_effects nlohmann_json::nlohmann_json)

# The page's files become one string in the program, so that it needs nothing beside it.
function(read_page_files variable)
  set(text "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} part)
    string(APPEND text "${part}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

read_page_files(STYLE style.css)
read_page_files(SCRIPT elements.js saving.js charts.js runs.js map.js topic.js groups.js effects.js main.js)
read_page_files(PAGE page.html)
string(CONFIGURE "${PAGE}" PAGE @ONLY)
file(CONFIGURE OUTPUT page_text.inc CONTENT "R\"lyre_page(@PAGE@)lyre_page\"" @ONLY)
target_include_directories(lyre_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
