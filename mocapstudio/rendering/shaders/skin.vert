layout(location = 0) in vec3 place;
layout(location = 1) in vec3 direction; // zero for a surface that is shaded flat
layout(location = 2) in vec4 tint;
layout(location = 3) in vec2 place_in_image;

out vec3 seen;
out vec3 smooth_normal;
out vec4 paint;
out vec2 texel;

void main() {
    seen = to_view * place;
    smooth_normal = to_view * direction;
    paint = tint;
    texel = place_in_image;
    gl_Position = to_clip(seen);
}
