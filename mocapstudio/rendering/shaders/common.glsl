#version 330 core
// Shared by every shader. Lengths are in figure sizes, measured from the eye along the world's axes.
// Pixels count from the top left, so the picture reads back the right way up.

uniform vec2 picture;     // its size in pixels
uniform vec4 pane;        // centre, then size, in pixels
uniform float focal;      // pixels for one unit at unit depth
uniform mat3 to_view;     // to right, up, back
uniform vec3 floor_plane; // its height, then the eye's place within a pair of tiles
uniform vec3 spot;        // the middle of the lit floor (x, z), and its radius
uniform float tile;       // the side of one

const float NEAR = 0.01;

vec2 to_pixel(vec3 seen) { return pane.xy + focal * vec2(seen.x, -seen.y) / -seen.z; }
float to_depth(float distance) { return distance / (distance + 4.0); }

vec4 to_clip(vec3 seen) {
    float w = -seen.z;
    return vec4((pane.xy * w + focal * vec2(seen.x, -seen.y)) / picture * 2.0 - w, w - 2.0 * NEAR, w);
}

vec3 backdrop(float pixel_y) {
    return mix(vec3(0.075, 0.083, 0.105), vec3(0.125, 0.137, 0.168), (pixel_y - pane.y) / pane.w + 0.5);
}

// The floor where this pixel's ray meets it, at `light` times its full brightness.
vec3 floor_colour(vec2 pixel, float light, out vec2 place) {
    vec3 ray = vec3((pixel.x - pane.x) / focal, (pane.y - pixel.y) / focal, -1.0) * to_view;
    float reach = floor_plane.x / min(ray.y, -1e-6);
    place = ray.xz * reach;
    // Each tile edge is blurred over one pixel's footprint, so that the distance does not shimmer.
    vec2 along_x = vec2(to_view[0].x, to_view[2].x) - ray.xz * to_view[1].x / min(ray.y, -1e-6);
    vec2 along_y = vec2(to_view[0].y, to_view[2].y) - ray.xz * to_view[1].y / min(ray.y, -1e-6);
    vec2 footprint = (abs(along_x) + abs(along_y)) * reach / (focal * tile) + 1e-5;
    vec2 wave = abs(fract((place + floor_plane.yz) / (2.0 * tile)) - 0.5) * 4.0 - 1.0;
    vec2 square = clamp(wave / footprint, -1.0, 1.0);
    // Tiles of only a few pixels would beat against the pixels, so they fade to their mean well before that.
    float contrast = 0.075 * (1.0 - smoothstep(0.04, 0.3, max(footprint.x, footprint.y)));
    vec3 paint = vec3(0.255, 0.275, 0.32) * (1.0 + contrast * square.x * square.y);
    vec2 away = (place - spot.xy) / spot.z;
    float lit = ray.y < 0.0 && reach > 0.0 ? 1.0 / (1.0 + dot(away, away)) : 0.0;
    return mix(backdrop(pixel.y), paint * light, lit);
}

uniform vec3 key_light;  // toward each light, in view axes; zero when it is off
uniform vec3 fill_light;

vec3 shade(vec3 paint, vec3 normal) {
    float key = max(dot(normal, key_light), 0.0), fill = max(dot(normal, fill_light), 0.0);
    float sky = 0.5 + 0.5 * dot(normal, to_view[1]);
    float gloss = pow(max(dot(normal, normalize(key_light + vec3(0.0, 0.0, 1.001))), 0.0), 36.0) * key;
    vec3 light = vec3(0.26 + 0.14 * sky) + vec3(0.70, 0.67, 0.62) * key + vec3(0.26, 0.30, 0.38) * fill;
    return paint * light + 0.28 * gloss;
}
